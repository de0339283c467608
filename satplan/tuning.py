"""Tuned constants, each with its reason. They change speed and memory, and never an answer.

They were set by reasoning and by trials on the benchmarks. The strategies' shares of time stand
in `portfolio.schedules`. A limit that follows from a format or a word size stays with its code.
"""

# Who answers and who checks
REFERENCE_ACTIONS = 2_000  # Rules included. On more, setting out would use up its time.
REFERENCE_COMPARISONS = 20_000  # Actions times comparisons. On more, so would one expansion.
REFERENCE_SLICES = 4  # Of 5 ms. What it settles in these is small; the rest must wait so long.
ANY_PLAN_SLICES = 1  # Greedy search finds some plan sooner than the other three slices would.
SMALL_SECONDS = 2  # In these SAT settles nearly every small question, on a slow machine too.
SHORT_PLAN = 24  # Actions. On a longer plan SAT seldom succeeds soon, so search joins earlier.
LONG_PLAN_SECONDS = 0.25  # That is, after these.
CHECKED_ACTIONS = 5_000  # On more, just posing the claim takes most of a default check's time.
CHECKED_RULE_STEPS = 200_000  # Rules times a plan's actions. On more, so does running the plan.
QUICK_ANSWER = 0.3  # Seconds. A proof takes as long as its answer, so none follows a slow one.
CHECK_SECONDS = 0.1  # Enough to prove two thirds of the quick optima of competition tasks.
LISTING_CHECK_SECONDS = 0.3  # For a count or listing, whose plans are enumerated one by one.
CHECKED_PLANS = 1000  # More would not be enumerated in that time.
LISTED_ACTIONS = 2000  # Nor would the plans of a task with more actions.

# The portfolio
SOLO_SECONDS = 0.04  # A question that is settled this soon never pays for a second process.
SLOW_GROUNDING = 0.03  # Seconds. Such a task will want a second worker, so that starts meanwhile.
JOINING_SECONDS = 0.05  # Between the starts of further workers, each of which takes 0.15 s.
WORKER_MEGABYTES = 1000  # What a worker may need in its first minute. With less, none joins.
SOLO_ACTIONS = 2_000  # A larger task is never settled that soon, so does not wait.
IMPROVING_SECONDS = 1.0  # For a metric that may fall for ever, after the first plan.
IMPROVED_LENGTH = 1000  # Longer plans than these are then not worth showing.
ENCODED_ACTIONS = 50_000  # In a second without a yield. Search first gets as long to find a plan.
PDR_ACTIONS = 200  # Up to here a state space is often small enough for PDR to close.
SLICE = 0.02  # Seconds between yields: rare enough to cost nothing, soon enough to share news.
PUZZLE_ENTRIES = 2_000_000  # Actions times fluents. Puzzles have fewer, and it is plain Python.
SUM_EFFECTS = 200_000  # Actions times the sums of an exact cost. More are counted in a number.
PARITY_FREEDOM = 20  # Each dimension doubles the solutions to go through.
BIDIRECTIONAL_NODES = 12_000_000  # Of each side, which then takes about 1 GB.
BIDIRECTIONAL_SLICE = 20_000  # Nodes, some 20 ms.
BLIND_NODES = 2_500  # They settle a small problem sooner than any heuristic is built.
REPORT_SECONDS = 0.05  # Between reports of progress, which cost the caller some time too.
ATTEMPTS_KEPT = 200  # A result is sent again and again, so it holds only the latest.
EXPLAINING_SECONDS = 20  # That a page may wait for `explain`, even after an answer that took none.
TRACE_SECONDS = 5  # To read the problem again for its page, however short the time limit.
CHEAP_RULE_CHECKS = 50_000  # Beyond this, cutting a plan into steps is too slow unless asked.

# Grounding
WORTH_NARROWING = 10_000  # Instances of a quantifier. Narrowing adds facts, which engines pay for.
ATOMS_COPIED = 200  # Into the cases of a disjunction, so that rules stay about its size.
FEW_BINDINGS = 512  # It is quicker to try so few than to plan a join.
PRUNING_ROUNDS = 10  # Each may expose one more constant. Long chains of them are rare.
PRUNING_WORK = 50_000_000  # Literals visited in further rounds. Stopping early is harmless.
HINT_TESTS = 300_000  # Of ground atoms: about a second, which is all that a hint is worth.
GOALS_TRACED = 4  # Of those out of reach. More would mostly lead to the same roots.
HINT_CONDITIONS = 1000  # Whose ways are looked at. Comparing them takes quadratic time at worst.
HINT_BEAM = 100  # Partial instances of an action. All would be exponentially many.

# Without grounding. Sizes are those of `Relations.ground_size`.
GROUND_AT_ONCE = 30_000  # Such a task is ground sooner than a lifted search gets far.
RACED_SIZE = 1_000_000  # Grounding may take long or fail, so it gets a process of its own.
HEAD_START = 1e-6  # Seconds for each unit of size: less than grounding would take.
UNSURE_HEAD_START = 0.12  # At most, as the estimate may be many times too high.
SHORT_PROOF = 15  # Actions, up to which the lifted encoding is worth the whole head start.
RACE_DELAY = 0.25  # Seconds more for each power of ten beyond the size that is raced.
UNRACED_SECONDS = 2  # Before a seeded run grounds it. Thrice as many for each power of ten more.
RACE_SLICE = 0.1  # Seconds for each of two processes that share a core.
ADVANCING_SHARE = 4  # Of a search that is getting nearer to the goal, against 1.
WATCHED_FACTS = 200  # Novelty pairs nothing with a predicate that has more at the start.
LIFTED_SEARCHES = (  # Goals in order, facts of a relaxed predicate, and the delay in seconds.
    (False, 0, 0),
    (False, 10_000, 0.01),  # A relaxed plan then takes milliseconds.
    (True, 0, 0.01),
    (True, 10_000, 0.01),
    (True, 200_000, 0.5),
)
JOIN_FACTOR = 20  # How many times as large as a predicate a rule of the relaxation may be.
LIFTED_CONFLICTS = 10_000  # After so many, a longer horizon is the better hope for a plan.

# Analysis and transformations
MUTEX_ATOMS = 12_000  # The matrix is quadratic. Larger tasks go without mutexes.
GROUPS_PER_FLUENT = 3  # A fluent in this many seeds no more, as cliques can be countless.
EFFECT_PAIRS = 20_000_000  # Of conditional effects of one action. Each pass looks at them all.
CHEAP_MUTEX_WORK = 40_000_000  # Word operations: a moment, so worth it even for any plan.
UNFOLDED_LITERALS = 2_000  # Of one derived fact. Each action that touches it would get a copy.
REGRESSED_LITERALS = 300_000  # A formula's literals times the actions that touch it: about 0.3 s.
FACTORED_SIZE = 10_000  # Needs and effects. A smaller relaxation is explored in microseconds.
FACTORING_WORK = 8  # Times that size. Operators with many needs and many effects factor badly.
EDGE_SIZE = 3  # Exploring an edge of a factored relaxation takes as long as so many needs.
NODE_SIZE = 14  # Likewise, a node, which goes through the queue.
SYMMETRY_WORK = 12_000_000  # Edges visited in all: about a tenth of a second.
WIDENING = 4  # Times that a variable's range may grow before it jumps to 0 or infinity.
NARROWINGS = 4  # Rounds that shrink the ranges again. Each follows one more link of a chain.
STRIPS_ATOMS = 8_000  # The mutex table takes a byte for each pair.
STRIPS_ACTIONS = 150_000  # Each is a column of a linear program that is solved many times.
CASES_EACH = 256  # For one condition or action. Cases multiply.
CASES_OF_A_STAGE = 64  # Fewer are not worth the longer plans that another stage makes.
CASES_IN_ALL = 20_000  # They are made in plain Python.
RULE_DEPTH = 40  # Of rules within rules. A recursive rule exceeds any depth.

# Solvers and encodings
LARGEST_PAIRWISE = 8  # So far, pairs take hardly more clauses than the product encoding.
ENCODED_ONCE = 300  # Literals. Encoding so few for each step outlasts solving a small task.
WIDEST_ZIPPED = 4  # Longer clauses are too few to repay a pass for each width.
FEW_CLAUSES = 200  # So few are loaded sooner than they are sorted by width.
SECONDS_PER_CONFLICT = 5e-5  # Turns a budget into a wait for CP-SAT, at CaDiCaL's pace.
LEAD = 3  # Times its share that a strategy may use while CP-SAT runs, which cannot be paused.
LEAD_SECONDS = 0.3  # Beyond that. Most searches of a short run end within them.
WORTH_PRESOLVING = 2000  # Constraints. On fewer, presolve takes longer than the search.
LP_WORK_PER_TURN = 20_000_000  # Pivots times the program's size: some tens of milliseconds.

# The clock of a seeded run. Each is about the median of what was timed on competition tasks.
READING_SECONDS = 5e-5  # For the Python that runs between two readings.
TURN_SECONDS = 3e-4  # Likewise, in a strategy's turn.
ACTION_SECONDS = 2e-8  # More, for each action of the task.
CLAUSE_SECONDS = 7e-7
PROPAGATION_SECONDS = 1e-7
CONFLICT_SECONDS = 4e-5  # Besides its propagations.
VARIABLE_SECONDS = 4e-8  # In each call of a SAT solver.
CONSTRAINT_SECONDS = 1e-5  # To state one and load it into CP-SAT.
CPSAT_SLOWNESS = 1.5  # Seconds for each of its deterministic ones.
PIVOT_SECONDS = 5e-9  # Times the program's size.
STEP_SECONDS = 6e-7  # Of a search's budget.
INNER_STEP_SECONDS = 3e-9  # Of a kernel.
PATH_STEP_SECONDS = 3e-8  # For each action on the path of a search with time.
JOIN_STEP_SECONDS = 2e-8  # Of a lifted search.
UNARY_CLAUSES = 300_000  # For one step of a sum. Beyond this, binary numbers are better.
SHORTCUTS = 64  # Vertex elimination is cubic, so a node may join only so many pairs.

# Horizons, detours and the goal agenda
FIRST_ENCODING_SECONDS = 0.03  # Alone, which is enough for most small questions.
SWEEP_CONFLICTS = 2000  # For a horizon in the first sweep. One with slack seldom needs more.
SWEEP_REACH = 4  # Horizons left open before more conflicts beat a longer formula.
SWEEP_CLAUSES = 6_000_000  # For memory, a larger formula grows only past refuted horizons.
LONGEST_DETOUR = 8  # Actions. A formula of this many steps is mostly decided in one turn.
LARGEST_GAIN = 4  # Actions that one detour adds. Larger gains are made of several.
FACTORED_ACTIONS = 1000  # On fewer, looking for a factoring takes longer than it saves.
FACTORING_GAIN = 2  # A smaller gain in variables does not make up for the loss of exists-steps.
FIRST_AGENDA_SECONDS = 0.3  # Alone, which is enough for most tasks that suit it.
FEW_STEPS = 3  # Of a formula that is meant to be tiny, or has many aims: out, back and on.
FORMULA_WORK = 3000  # Clauses that take as long to load as a formula takes to set up.
PROBES = 30  # Aims or waypoints that one formula is asked for, one after another.
PROBE_CONFLICTS = 30  # One that needs more is easier from the next state.
WALK_LENGTH = 3  # Subplans that need not get nearer, in the first walk. Each walk adds as many.
NOGOODS = 300  # The latest are kept, since each formula loads them again.
DEAD_ENDS_TO_PROMOTE = 3  # A nogood or two often steer round a dead end.
EFFORT_AT_FIRST = 4  # A goal that needs more is better moved up the agenda. Failures add one.
FAILURES_TO_BUNDLE = 6  # Goals that fail so often undo each other, so are sought together.
GOAL_FAILURES = 30  # By then the formulas are large, and others use the time better.
DEAD_ENDS_IN_A_ROW = 9  # After these the mistake probably lies in an earlier subplan.
ACHIEVERS = 16  # Beyond this a selection saves little, so all actions are offered.
EFFORT_WORTH_MUTEXES = 5  # Dear mutexes pay only once a goal proves this hard.
PATTERN_PLACES = 500_000  # Of all steps together: a formula of some hundreds of megabytes.
SUBPLANS_LEFT_OPEN = 2  # After these, another pattern is the better bet.

# Operator counting and cost deepening
IDLE_ROUNDS = 12  # With no new constraint or higher bound. The others then get the time.
STALLED_COLUMNS = 10_000  # Rounds without a gain times actions. On large tasks each is dear.
SEQUENCING_CONFLICTS = 2000  # Counts that have an order mostly yield it at once.
SUBSTITUTION_CONFLICTS = 12_000  # More, as counts that violate constraints are tried rarely.
DIVE_DEAD_ENDS = 20  # Past any of these three, CP-SAT is the better way to whole counts.
DIVE_REPAIRS = 20  # Whole counts that turn out to violate a constraint.
DIVE_DEPTH = 300  # Each level solves the linear program again.
LP_ENTRIES = 3_000_000  # A larger matrix takes too long to solve again each round.
OTHER_DUALS = 6  # Each takes one more solution, and rules out less than the one before.
CYCLE_EVENTS = 500  # Closing their order is cubic.
CYCLE_TABLE = 50_000_000  # Bytes, for events by their actions.
PAIR_EQUATIONS = 150  # They are dense, so a round adds only the most violated.
PAIR_PRODUCTS = 2 * 10**9  # Multiplications in a round: some tenths of a second.
LANDMARK_ROUND = 8_000_000  # Steps after which solving again beats finding more landmarks.
LANDMARK_WORK = 10_000_000  # Steps for one landmark: some tens of milliseconds.
SEQUENCED_LENGTH = 3000  # The counters grow with its square.
SEQUENCING_CLAUSES = 2_500_000  # The formula must fit in memory beside the others.
DEEPENING_CLAUSES = 3_000_000  # Some hundreds of megabytes, beside the other strategies.
HORIZON_CONFLICTS = 2000  # Few, while a longer horizon may yet be needed.
SLACK_UNITS = 12  # Duals are rounded down to this many, which keeps the sum unary.
PAIRS_PER_ACTION = 20  # Further mutexes slow the solver more than they help it.
DEEPENING_TURN = 400  # Conflicts, which are slow in these formulas.

# Search
FIRST_BUDGET = 4  # One interpreted step can take milliseconds. Quick slices double it.
PREFETCHED = 16  # Successors: about as many loads as a core keeps in flight.
BOOST = 1000  # Turns for the preferred queues after progress, as in LAMA.
GREEDY_PATIENCE = 4000  # Nodes without progress before a restart: about a tenth of a second.
WIDTH_PATIENCE = 100_000  # Likewise, where most nodes get no relaxed plan.
GREEDY_BYTES = 2**29  # For the nodes of one attempt. Several searches run side by side.
SUBSTITUTES = 2000  # Achievers of an atom. Trying more takes longer than a relaxed plan.
LANDMARK_CANDIDATES = 1024  # Each is a bit in the label of every atom.
LANDMARK_SWEEPS = 30  # Over the operators, nearest first. A handful nearly always do.
CROWDED_WATCH = 16  # Actions that watch one fact. So few are sooner tested than grouped.
EXPLORER_STEPS = 500  # Few, so that the kernel can soon switch to machine code.
NOVELTY_WORDS = 2**22  # 32 MB. More would give fewer collisions, but more cache misses.
PATTERN_STATES = 400_000  # Of one projection, which is built without a yield.
PATTERN_TRANSITIONS = 2_000_000  # Likewise.
SAMPLES = 64  # The latest states, enough to tell which partitionings are useful.
PARTITIONINGS = 8  # In a round, each for a state where the search then is.
FIRST_ROUND = 0.03  # Seconds. Easy tasks end in it.
LAST_CHOOSING_ROUND = 60.0  # Seconds. By then new patterns seldom pay.
CHOICES_TRIED = 20  # For a step of an abstract plan. More would only find other flaws.
STATES_PER_SECOND = 80_000  # A longer round can afford larger patterns.
SWAPS = 1000  # For one state. Stopping early only leaves some symmetric states apart.
STUBBORN_TRIAL = 800  # Actions: enough to tell whether pruning drops the fifth that repays it.
ELIMINATION_WORK = 500_000_000  # Word operations: some tenths of a second of shortening.
PLAIN_WORK = 5_000  # Facts and rules along a plan. So few are not worth packing.

# Improving a plan
FIRST_PLAN_LEAD = 1.7  # Over the provers. A first plan then takes 1.6 times as long as for `--any`.
FIRST_PLAN_DELAY = 0.15  # Seconds, in which easy optima are proved.
FIRST_PLAN_ACTIONS = 10_000  # On more, a prover's set-up would hold up the first plan.
PROVER_WAIT = 6e-5  # Seconds for each action of such a task: about twice what all set-ups take.
SEARCH_ATTEMPT = 0.006  # Seconds for a subtask at first: three times what it takes to make one.
SOLVER_ATTEMPT = 0.06  # Likewise, for a formula.
ATTEMPT_GROWTH = 0.05  # For each plan's length of steps that attempts go over without a gain.
FIRST_SUBPLAN = 10  # Steps. Sizes adapt within a few attempts.
REFUND = 3  # An attempt that gains earns its kind of neighbourhood this many more.
RESTART_SECONDS = 1  # Without a gain. Runs from one plan often end a tenth apart.
ATTEMPTS_IN_VAIN = 30  # On the whole plan, and with time to spare. Some of each kind are in them.
PLACES_PER_SECOND = 25_000  # Of an attempt, in its pattern. More would take the time to encode.
STEPS_PER_ROUND = 5  # Of the old plan, between the places where a pattern offers other actions.
STEP_WEIGHT = 0.3  # Of a typical cost. Added to each in estimates, so that free actions count.
WEIGHTED_WORDS = 2**25  # 256 MB of states and queues. A subtask that needs more is left.
REPLAY_SECONDS = 1e-4  # For a step of a plan that is reported.
QUIET_REPORTS = 5  # Between two reports of a plan lies the time that this many take.

# Counting, listing and explaining
SMALL_EDGES = 20_000  # Explored in a moment, even by the interpreter.
NEARBY_EDGES = 400_000  # Around one plan, before a heuristic is worth building.
PIGEONHOLE_EDGES = 4_000_000  # Some hundreds of megabytes.
STEPS_PER_EDGE = 8  # About what a kernel spends, which tells it whether to compile first.
DEAD_PREFIXES = 2000  # Between yields: some milliseconds.
INTERPRETED_WALK = 20_000  # Steps in some tens of milliseconds.
COMPILED_WALK = 4_000_000  # Likewise.
USAGE_EDGES = 20_000_000  # Beyond these, asking the solver takes less memory.
USAGE_STEPS = 50_000_000  # Of a walk. Beyond these, asking the solver takes less time.
PLANS_PER_MESSAGE = 200  # A message to the caller costs more than a plan.
LONGER_LENGTHS = 8  # Exact lengths are not monotone, so each takes a solve.

# Provers
SMALL_FORMULA = 300_000  # Literals. It is tried first, as a refutation can be exported.
LIFTED_SET_MOVES = 1_000_000  # They are made in Python, so this is up to a minute.
LIFTED_SET_STATE = 100  # Finding the moves of a state counts as so many: its joins take as long.
LIFTED_SET_SECONDS = 0.5  # Before grounding for a proof; as much again per power of ten if huge.
PREFIXES = 50_000  # They are listed and checked in Python, so this is some ten seconds each.
SMALL_FORMULA_TURNS = 3  # What it does not yield in these, a closed set yields sooner.
MODEST_FORMULA = 10_000_000  # Where a closed set will do, a larger one wastes memory.
PROVER_DELAY = 0.5  # Seconds for each lesser share, so a quick proof waits for no formula.
BLIND_SUCCESSORS = 3000  # They close a small set sooner than any table is made.
CLOSING_PATIENCE = 2  # Times the expansions of A*. Then its tables are improved further.
TABLE_ENTRIES = 20_000_000  # Of all tables together, which the certificate has to store.

# Who answers and who checks, with numbers
NUMERIC_FORM_SECONDS = 2  # For a model with wide integers, before its bits get a turn.
OTHER_ENGINE_SECONDS = 0.5  # Of the other engine, which then starts again with twice as long.

# Closed sets with numbers
CLOSING_MOVES = 50_000  # Between two yields: some tens of milliseconds.
EXACT_MOVES = 1000  # Likewise, interpreted on exact numbers.
CLOSING_RIVALS = 32  # The latest states with other resources that a new one is compared with.
CLOSED_STATES = 2**23  # More take too long to check.
TRAPPING = 0.2, 0.02  # The share of the time for finding traps, and the seconds before it starts.
TRAPS = 256  # Each is tested in every state, and proved by an induction of its own.
TABLE_SLACK = 1.25  # A table's states, relative to the search's, whose view differs a little.
BLIND_CLOSING_SECONDS = 0.05  # A set that is closed by then needs no search for tables.
REUSED_TABLES_SECONDS = 2  # After these, the tables that were left may be too weak.

# Search with numbers
INDUCTION_CONDITIONS = 4  # Conditional effects of one action. Each doubles the cases.
INDUCTION_TESTS = 100  # Of a conjunction or an action. They take milliseconds, and bound the stack.
INDUCTION_DEGREE = 2  # A higher power of a sum may have too many terms.
CANCELLED_COMPARISONS = 40  # Comparisons of one condition that are paired up, at quadratic cost.
VALUE_BITS = 16  # Values of a numeric variable that novelty tells apart. A power of two.
POOLED_AFTER = 12  # Partitionings before numeric A* tries the landmark pool. Easy tasks end sooner.
POOLED_SIZE = 2000  # Actions and comparisons. Its tables then take at most a tenth of a second.
ASTAR_RIVALS = 8  # Nodes that a new one is compared with: a cache line of them.
RIVAL_SLOTS = 2**22  # For all of them. Forgetting a node only prunes less.
DOMINANCE_TRIAL = 50_000  # Nodes after which it must be pruning one in twenty.
BALANCED_RESOURCES = 300  # Among more, finding the constant sums would take too long.
RELAXED_REPEATS = 2**15  # Of one action, in an estimate or a jump. Several such fit in an estimate.
SCARCITY_WEIGHT = 20  # Actions that using up a whole stock is worth, in choosing a supporter.
OVERDRAFT_WEIGHT = 3  # Actions added to the estimate for each one that no stock is left for.
PROBE_PATIENCE = 32  # Lookaheads in a row that may fail to improve on a new best estimate.
STEADY_NODES = 32  # After these, one in four goals and counts in a lookahead is chosen at random.
LONGEST_JUMP = 256  # Repetitions of an action that serve no purpose of the relaxed plan.
STALLED_NODES = 3000  # Without a new best estimate. Then random walks begin.
EDGES_PER_WALK = 32  # A step of a walk is far cheaper than an estimate.
LONGEST_WALK = 128  # Actions.
PRICE_STEPS = 20_000  # Distinct amounts of state-dependent cost. Further ones count as free.
PAST_GOAL = 16  # Exploring stops at this many times the states that led to a first goal.
NUMERIC_STATES_PER_SECOND = 150_000  # Of a round, for one projection.
NUMERIC_CHOOSING = 0.5  # Of a round, in which the search gets 0.65.
WORTHWHILE_ROUND = 1.02  # A round that raises the estimate by less halves the next one's share.
SETBACKS = 3  # Additions taken back before a pattern is left. Each costs a full projection.
REPETITION_ACHIEVERS = 32  # A goal with more is passed over: each is tested in every state.
REPETITION_RATES = 64  # Likewise, of the distinct gains of one comparison.
REPETITION_RAISES = 256  # Numbers of raises of a rate that are tried, in every state.
GREEDY_RIVALS = 64  # How many of the latest states in its list a new one is compared with.
RIVAL_LISTS = 2**16  # A power of two. States that differ only in resources share a list.
RESOLUTION = 3_600_000  # Fixed-point steps to a unit: many decimals, halves and thirds are exact.
NUMERIC_STEP_WORK = 8  # A step with numbers, in steps without. It also keeps long plans prompt.
LONGEST_GREEDY_PLAN = 2_000_000  # Actions. Jumps reach goals whose plans would not fit in memory.
GREEDY_RESTARTS = 40  # Searches for a better plan. Where costs fall, there may always be one.
IMPROVING_SLICES = 25  # After so many without a better plan, the time is left to the provers.
COST_WEIGHT = 4  # What an action of average cost adds to its weight of 1, once cost matters.
RATIONAL_RIVALS = 64  # The latest states that a new one is compared with, besides its own copies.

# Encoding numbers
LARGEST_VALUE = 2**40  # A guess that keeps products and long chains within CP-SAT's numbers.
LONGEST_VALUE = 6  # Terms. A longer sum gets a variable, or each reader would repeat it.
DIVISOR_VALUES = 64  # A division is a case for each, and their common multiple soon passes 62 bits.
FEWEST_PATTERN_REPEATS = 64  # Even where every comparison is close, stock may be needed in bulk.
MOST_PATTERN_REPEATS = 100_000  # Longer plans take too long to replay.
PATTERN_SECONDS = 0.5  # For a formula at first. Most that have a model yield it sooner.
PATTERN_PATIENCE = 0.02  # Seconds to improve on a first model, which is often padded.
NUMERIC_PATTERN_PLACES = 200_000  # A formula with more takes too much memory.
PLACES_PER_TURN = 500  # They take some tens of milliseconds to encode.
PROGRESS_LEVELS = 100  # A comparison counts as nearer once it has come this part of the way.
LINEARIZATIONS = (1, 2, 0)  # CP-SAT's levels, tried in turn, since none suits every task.
QUICK_SUBPLAN = 0.15  # Seconds. Past this, smaller formulas gain more goals in the same time.
REFUTED_ACTIONS = 100  # With more, stating the state equation would delay a first plan.
REFUTING_SECONDS = 0.02  # For the state equation, before the first horizon.
AGENDA_EFFORTS = 4  # Attempts at one subplan before the agenda starts over.

# Operator counting with numbers
CHECKPOINTS = 16  # Actions whose first use is placed in the plan. Each two need an order.
CHECKPOINT_ACTIONS = 100  # The most actions that are counted up to one such place.
PROJECTION_STATES = 4000  # Of one projection.
PROJECTION_VALUES = 64  # Of one number in it. With more, the number is probably unbounded.
PROJECTION_WORK = 12_000  # Projections tried, times the task's actions.
FLOW_VARIABLES = 2000  # Of one projection.
TREE_DEPTH = 250  # Branchings above a case of an integer proof. Each takes 2 of Python's frames.
TREE_TRIALS = 8  # Branchings tried out before one is chosen: the usual lookahead of MIP solvers.
TREE_LEVELS = 10_000  # With the forced ones. Beyond that, counts are running off to infinity.
DIVISIBILITY_LEVELS = 8  # Branchings between two looks for equations without a whole solution.
CUT_ENTRIES = 2_000_000  # Of the dense matrix for Gomory cuts. More take too long for a turn.
CUTS_PER_ROUND = 15  # These four matter little on sailing, plant-watering, pathways and sugar.
LOCAL_CUTS = 5  # In a round below the root. They save most on plant-watering's hardest trees.
CUT_DEPTH = 0.01  # The least distance by which a cut passes the point.
CUT_GAIN = 0.02  # A round has stalled if it goes less of the way to the budget.
CUT_PATIENCE = 3  # Rounds that may stall in a row.
REFUTED_CASES = 200  # Ways through the goal's disjunctions that are looked at.
GREEDY_ORDERS = 40  # Tries at ordering one set of counts.
GREEDY_STEPS = 8000  # No further try starts after this many steps in all.
SEQUENCING_PASSES = 16  # How often CP-SAT may run through the used actions to sequence them.
SEQUENCING_PLACES = 600  # The most actions in all those passes.
SEQUENCING_EFFORT = 0.3  # CP-SAT's deterministic seconds for that.
COUNTED_ACTIONS = 10_000  # With more, the integer program takes too long to state.
COUNTED_USES = 2_000_000  # The most uses of one action in a plan that counting looks for.
COUNTING_EFFORT = 0.8  # CP-SAT's deterministic seconds for a first look at a program.
COUNTING_ROUNDS = 15  # Of cutting planes on the linear relaxation.
COUNTING_GUESSES = 12  # Counts that are set aside without a proof, before the strategy ends.
COUNTING_CIRCLES = 1  # Rounds of exact cuts for circular achievers, when any plan will do.
EXHAUSTED_NODES = 1500  # For trying every order of some counts.
EXHAUSTED_SUPPLIES = 200  # Counts whose orders one proof tries. More are a blind search.
EXHAUSTED_LENGTH = 60  # Longer plans have too many orders.

# Counting, listing and explaining, with numbers
FIRST_EXACT_ARCS = 64  # The first graph is small, since a loop or a second plan is often near.
UNFOLDED_LENGTH = 100  # A copy of the graph for each length makes estimates exact, but is large.
LONGEST_REPEATED_PART = 24  # Each length costs a pass along the plan, and longer rounds are rare.
EXACT_USAGE_ARCS = 50_000  # About two seconds. Past that, the solver is asked action by action.
NUMERIC_TRIAL_SECONDS = 2.0  # With numbers, a solve for fewer goals or conditions may never end.
SHORTAGES_TRIED = 6  # Each takes such a solve.
ALL_TRIALS_SECONDS = 10  # For all solves of changed problems. On a small task each takes 10 ms.
TURNS = (1, 2, 3, 4, *(4**n for n in range(2, 13)))  # Steps by which a number is changed on trial.
SCANNED_STEPS = 1000  # So many amounts are ruled out one by one, which fills those seconds.
LONGEST_ATTEMPT = 300  # Actions, among which an explanation still looks for a cause.

# unified-planning
UP_IMPROVING_SECONDS = 3  # After the first schedule, if no limit is set and no optimum is asked.
UP_RELAXATION_SECONDS = 3  # For carrying a proof about schedules over to the library's meaning.

# Time
FURTHER_OCCURRENCES = 1000  # Of one action. A plan that has more is seen as having enough.
COPY_MODEL_TICKS = 2**34  # With more, ticks are longer and times are real.
MOST_UNDOERS = 50  # With more, that each occurrence needs one says little, and takes long to say.
FACTOR_VALUES = 200  # A product with a real variable is a case for each.
STEP_TICKS_PER_EPSILON = 10**5  # If exact times take more, they are rounded up to whole epsilons.
STEP_VALUES = 1000  # Values are guessed to stay within so many times the largest constant.
DIVIDED_TICKS = 60  # For a duration that is divided by a variable. It has many small divisors.
REPAIR_EFFORT = 6  # Relaxed plans for each purpose. One move in four has twice as many, and so on.
MOVE_WORK = 2e7  # A move gets no more than that, if its relaxed plans would read so many needs.
HASTES = 0, 0.15, 0.6, 2  # What waiting weighs in a repair, where work weighs 1.
LATE_SEEDS = 0.25  # The chance that a move begins near the plan's end, which is often critical.
MORE_SEEDS = 0.4  # The chance that a move takes out one more step.
ENVELOPE_PASSES = 4  # An end that comes late delays its start. What is left then is lateness.
REPAIR_NODES = 2048  # Of one repair. A power of two.
MOVE_SHARES = 4, 1.5, 3, 0.7, 1.5  # Of the time, by kind of move.
GOAL_TIME_WEIGHT = 0.5  # Of the squared times of the goals in the energy; the makespan has 1.
BUSY_WEIGHT = 0.4  # Likewise, of the sum of the durations.
LATENESS_WEIGHT = 4  # Likewise, of lateness.
COOLING = 8  # The heat at the start of a round, over that at its end.
STEP_WEIGHT = 0.1  # What every action weighs in a repair, in average actions.
SORTING_CHANCE = 0.1  # That an accepted plan is put in the order of time.
OVERSHOOT = 1.08  # A candidate may take so much longer before its needless steps are dropped.
MODELLED_ACTIONS = 5000  # A larger task gets only its critical path.
MOST_COPIES = 600  # The model is quadratic in them.
FIRST_COPY_EFFORT = 0.2  # CP-SAT's deterministic seconds. It doubles after a search in vain.
TIDYING = 0.25  # Of that, to rid a solution of further occurrences that it does not need.
STRETCH = 4  # By this factor a model follows longer durations and larger changes than the last.
PROBING_CONFLICTS = 100  # For each step of a bisection. Without one, makespans fall tick by tick.
SMALL_MODEL = 1200  # Variables. With real ones, it is quicker with its whole linear relaxation.
SEARCH_TICKS_PER_EPSILON = 16  # The search rounds times down. Its plans are scheduled exactly.
END_WEIGHT = 4  # In the relaxed plan, so that an envelope ends after what it is there for.
TIMED_WEIGHT = 3  # For each timed literal before it, so that early windows are filled first.
ALL_SPLIT_DELAY = 2  # Seconds before the search over all starts and ends, which is far larger.
DEADLINE_PERCENT = 97  # Of the best makespan so far: the deadline of the next search.
HURRYING_FAILURES = 4  # After so many searches in vain, the time is left to others.
RESTART_SLICES = 3  # At first. An early choice often dooms a search long before that shows.
HORIZON_ACTIONS = 2000  # With more, even a few steps take too long to write down.
HORIZON_SIZE = 20_000  # Actions times steps.
MOST_HAPPENINGS = 150  # Beside those of timed literals.
HORIZON_EFFORT = 0.5  # CP-SAT's deterministic seconds. It doubles after a horizon that stays open.
OPEN_HORIZONS = 4  # It ends after so many.
FRUITLESS_HORIZONS = 2  # Once there is a plan, it ends after so many in a row without a better one.
ALL_COPIED = 150  # The most actions that get a copy before any solution has used them.
LAZY_ROUNDS = 4  # Then every action gets a copy. Halfway there, all but the travel do.
MOST_STRETCH = 2**40  # Beyond it, what keeps solutions from being plans is something else.
FIRST_ANNEALING = 0.1  # Seconds of annealing.
ROUND_GROWTH = 1.4  # From one round to the next.
LAST_GROWING_ROUND = 14  # Later ones are no longer.
ROUND_MOVES = 5  # Times the square of a plan's length: the most in the first round.
FIRST_HEAT = 0.015  # As a share of the value.
MOST_HEAT = 0.5  # It rises after a round that stays put, and falls after one that goes astray.
ASTRAY = 0.03  # A round that ends so much above the best value has gone astray.
STALLED_GAIN = 0.005  # After a round that gains less, the next starts from the first plan again.
FRUITLESS_ROUNDS = 12  # In a row. Then the time is left to the provers.
LONGEST_IMPROVED = 5000  # Actions. One move may take time in the square of that.
OFFER_PAUSE = 10  # Between two offers, in multiples of the time that one takes.
FIRST_WINDOW = 120  # Events that CP-SAT may reorder at once.
RESCHEDULING_SHARE = 0.1  # Of the time of a round. It is four times that after a success.
RESCHEDULING_TICKS = 10**9  # In a makespan. Times that need more are rounded.
FIXED_REACH = 40  # Uses of an item over which an order that cannot change is still stated.

# The game planner
GOAP_CAPACITIES = (2**13, 2**17, 2**20, 2**22, 2**24)  # Nodes: most searches stay in the cache.
GOAP_TIERS_KEPT = 2  # Larger workspaces are too rarely needed to hold their memory.
GOAP_IDLE = 16  # Workspaces of each of those sizes: enough for a crowd's seats and a few threads.
GOAP_REMEMBERED = 4096  # Enough for a game's goals and states, and a bound on memory.
GOAP_BLIND_STEPS = 100  # Most plans are found in these, sooner than a heuristic is built.
GOAP_FIRST_INTERVAL = 32  # Steps between new estimates, while they still help.
GOAP_LAST_INTERVAL = 4096  # Once they do not.
GOAP_TIDIED_LENGTH = 256  # Dropping needless actions takes quadratic time.
GOAP_SLICE = 4096  # Steps, in which the cost of a call to the kernel vanishes.
GOAP_TIMED_SLICE = 256  # Steps, where a deadline must be watched.
GOAP_FIRST_PROBE = 1000  # Steps, when only the cheapest plan will do. Most searches end sooner.
GOAP_PROBE_NODES = 64  # Of a probe for a better plan. A new start pays better than a long search.
GOAP_TYPICAL_WEIGHT = 8  # Of an action in a probe's relaxed plans: coarse, so that ties vary them.
GOAP_TURN = 2048  # Steps that one of a crowd thinks before the next. Most searches need fewer.
GOAP_SEATS = 8  # Searches of a crowd that keep their memory between turns.
GOAP_CROWD_BUDGET = 100_000  # Steps. They fit a workspace that is kept, so a frame frees none.
GOAP_USED_SHARE = 0.85  # Of a frame's allowance. The rest covers the last slice.
GOAP_SENSED = 64  # Agents that sense in a frame however short it is,
GOAP_SENSING_FRAMES = 8  # and frames in which a larger crowd has all sensed.
GOAP_FAILURES = 32  # Searches that an agent remembers, besides those for the goals in hand.
GOAP_SKIPPED = 16  # Actions of a plan that may be done by the time that it is found.
PRICING_CELLS = 2**17  # Of the state equation's tableau. A pivot then takes at most 0.1 ms.
GOAP_PATIENCE = 0.005  # Seconds of interpreting. A script that asks once needs no compiler.

# Kernels, workers and batches
PATIENCE = 0.5  # Seconds for which a job interprets a kernel before compiling is worth it.
LONG_SERVICE = 3.0  # Seconds over many small jobs, after which it compiles beside them.
INTERPRETER_SPEED = 4_000_000  # Inner-loop steps in a second.
COMPILING_WORKERS = 8  # Each takes 300 MB, and more would only wait for the largest kernel.
FASTEST_GROWTH = 10_000  # Megabytes that a process can touch in a second.
SHORTEST_PAUSE = 0.002  # Seconds between looks at its memory, when little room is left.
LONGEST_PAUSE = 0.05  # With ample room. A time limit still holds to a twentieth of a second.
SMALL_MEGABYTES = 100  # A worker's size before any work. Ending such a one relieves nothing.
IDLE_MEGABYTES = 500  # A larger worker costs more to keep than to start again.
RECOUNT_SECONDS = 1.0  # A cluster's workers come and go, but asking takes a round trip.
BUNDLE_CHARACTERS = 50_000  # Of plans and problems graded in one call: about a hundred small ones.
REMEMBERED_FILES = 4096  # A manifest may go through all its problems once for each model.
QUIET_SECONDS = 0.4  # A quicker run shows no live line, and so never waits for rich.

# Exploring
COUNTED_STATES = 20_000_000  # Unless the user allows more. They take about ten seconds.
COUNTING_SECONDS = 20  # Likewise, where each state takes long.
COUNTING_MEGABYTES = 3000  # Likewise, where states are wide or have many successors.
CHECKED_STATES = 50_000  # The reference would not count more in the time of a default check.
SAMPLING_SECONDS = 10  # Without a time limit.
FEWEST_SAMPLES = 10  # No sample may take more than this part of the time.
LONGEST_WALK = 256  # Steps. A trap that needs more is seldom met by chance.
