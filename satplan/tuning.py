"""Tuned constants, each with its reason. They change speed and memory, and never an answer.

They were set by reasoning and by trials on the benchmarks. The strategies' shares of time stand
in `portfolio.schedules`. A limit that follows from a format or a word size stays with its code.
"""

# Who answers and who checks
REFERENCE_ACTIONS = 2_000  # Rules included. On more, setting out would use up its time.
REFERENCE_COMPARISONS = 20_000  # Actions times comparisons. On more, so would one expansion.
REFERENCE_SLICES = 4  # Of 5 ms. What it settles in these is small; the rest must wait so long.
SMALL_SECONDS = 2  # In these SAT settles nearly every small question, on a slow machine too.
SHORT_PLAN = 24  # Actions. On a longer plan SAT seldom succeeds soon, so search joins earlier.
LONG_PLAN_SECONDS = 0.25  # That is, after these.
CHECKED_ACTIONS = 5_000  # On more, just posing the claim takes most of a default check's time.
QUICK_ANSWER = 0.3  # Seconds. A proof takes as long as its answer, so none follows a slow one.
CHECK_SECONDS = 0.1  # Enough to prove two thirds of the quick optima of competition tasks.
LISTING_CHECK_SECONDS = 0.3  # For a count or listing, whose plans are enumerated one by one.
CHECKED_PLANS = 1000  # More would not be enumerated in that time.
LISTED_ACTIONS = 2000  # Nor would the plans of a task with more actions.

# The portfolio
SOLO_SECONDS = 0.04  # A question that is settled this soon never pays for a second process.
SOLO_ACTIONS = 2_000  # A larger task is never settled that soon, so does not wait.
IMPROVING_SECONDS = 1.0  # For a metric that may fall for ever, after the first plan.
IMPROVED_LENGTH = 1000  # Longer plans than these are then not worth showing.
PDR_ACTIONS = 200  # Up to here a state space is often small enough for PDR to close.
SLICE = 0.02  # Seconds between yields: rare enough to cost nothing, soon enough to share news.
BLIND_NODES = 2_500  # They settle a small problem sooner than any heuristic is built.
REPORT_SECONDS = 0.05  # Between reports of progress, which cost the caller some time too.
ATTEMPTS_KEPT = 200  # A result is sent again and again, so it holds only the latest.
CHEAP_RULE_CHECKS = 50_000  # Beyond this, cutting a plan into steps is too slow unless asked.

# Grounding
WORTH_NARROWING = 10_000  # Instances of a quantifier. Narrowing adds facts, which engines pay for.
ATOMS_COPIED = 200  # Into the cases of a disjunction, so that rules stay about its size.
FEW_BINDINGS = 512  # It is quicker to try so few than to plan a join.
PRUNING_ROUNDS = 10  # Each may expose one more constant. Long chains of them are rare.
PRUNING_WORK = 50_000_000  # Literals visited in further rounds. Stopping early is harmless.
HINT_TESTS = 300_000  # Of ground atoms: about a second, which is all that a hint is worth.
HINT_BEAM = 100  # Partial instances of an action. All would be exponentially many.

# Analysis and transformations
MUTEX_ATOMS = 12_000  # The matrix is quadratic. Larger tasks go without mutexes.
GROUPS_PER_FLUENT = 3  # A fluent in this many seeds no more, as cliques can be countless.
CHEAP_MUTEX_WORK = 40_000_000  # Word operations: a moment, so worth it even for any plan.
SYMMETRY_WORK = 12_000_000  # Edges visited in all: about a tenth of a second.
WIDENING = 4  # Times that a variable's range may grow before it jumps to 0 or infinity.
NARROWINGS = 4  # Rounds that shrink the ranges again. Each follows one more link of a chain.
STRIPS_ATOMS = 8_000  # The mutex table takes a byte for each pair.
STRIPS_ACTIONS = 150_000  # Each is a column of a linear program that is solved many times.
CASES_EACH = 256  # For one condition or action. Cases multiply.
CASES_IN_ALL = 20_000  # They are made in plain Python.
RULE_DEPTH = 40  # Of rules within rules. A recursive rule exceeds any depth.

# Solvers and encodings
LARGEST_PAIRWISE = 8  # So far, pairs take hardly more clauses than the product encoding.
ENCODED_ONCE = 300  # Literals. Encoding so few for each step outlasts solving a small task.
WIDEST_ZIPPED = 4  # Longer clauses are too few to repay a pass for each width.
FEW_CLAUSES = 200  # So few are loaded sooner than they are sorted by width.
SECONDS_PER_CONFLICT = 5e-5  # Turns a budget into a wait for CP-SAT, at CaDiCaL's pace.
CPSAT_NICENESS = 5  # Several searches then get about one core beside a busy worker.
WORTH_PRESOLVING = 2000  # Constraints. On fewer, presolve takes longer than the search.
LP_WORK_PER_TURN = 20_000_000  # Pivots times the program's size: some tens of milliseconds.
UNARY_CLAUSES = 300_000  # For one step of a sum. Beyond this, binary numbers are better.
SHORTCUTS = 64  # Vertex elimination is cubic, so a node may join only so many pairs.

# Horizons, detours and the goal agenda
FIRST_ENCODING_SECONDS = 0.03  # Alone, which is enough for most small questions.
SWEEP_CONFLICTS = 2000  # For a horizon in the first sweep. One with slack seldom needs more.
SWEEP_REACH = 4  # Horizons left open before more conflicts beat a longer formula.
SWEEP_CLAUSES = 6_000_000  # For memory, a larger formula grows only past refuted horizons.
LONGEST_DETOUR = 8  # Actions. A formula of this many steps is mostly decided in one turn.
LARGEST_GAIN = 4  # Actions that one detour adds. Larger gains are made of several.
EFFORT_AT_FIRST = 3  # A goal that needs more is better moved up the agenda. Failures add one.
FAILURES_TO_BUNDLE = 6  # Goals that fail so often undo each other, so are sought together.
GOAL_FAILURES = 30  # By then the formulas are large, and others use the time better.
DEAD_ENDS_IN_A_ROW = 3  # After these the mistake probably lies in an earlier subplan.
ACHIEVERS = 16  # Beyond this a selection saves little, so all actions are offered.
EFFORT_WORTH_MUTEXES = 4  # Dear mutexes pay only once a goal proves this hard.
PATTERN_PLACES = 500_000  # Of all steps together: a formula of some hundreds of megabytes.
SUBPLANS_LEFT_OPEN = 2  # After these, another pattern is the better bet.

# Operator counting and cost deepening
IDLE_ROUNDS = 12  # With no new constraint or higher bound. The others then get the time.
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
SMALL_FORMULA_TURNS = 3  # What it does not yield in these, a closed set yields sooner.
MODEST_FORMULA = 10_000_000  # Where a closed set will do, a larger one wastes memory.
PROVER_DELAY = 0.5  # Seconds for each lesser share, so a quick proof waits for no formula.
BLIND_SUCCESSORS = 3000  # They close a small set sooner than any table is made.
TABLE_TRANSITIONS = 2**21  # Of one pattern. The checker does not merge actions that act alike.
TABLE_ENTRIES = 20_000_000  # Of all tables together, which the certificate has to store.

# The game planner
GOAP_CAPACITIES = (2**13, 2**17, 2**20, 2**22, 2**24)  # Nodes: most searches stay in the cache.
GOAP_TIERS_KEPT = 2  # Larger workspaces are too rarely needed to hold their memory.
GOAP_REMEMBERED = 4096  # Enough for a game's goals and states, and a bound on memory.
GOAP_BLIND_STEPS = 100  # Most plans are found in these, sooner than a heuristic is built.
GOAP_FIRST_INTERVAL = 32  # Steps between new estimates, while they still help.
GOAP_LAST_INTERVAL = 4096  # Once they do not.
GOAP_TIDIED_LENGTH = 256  # Dropping needless actions takes quadratic time.
GOAP_SLICE = 4096  # Steps, in which the cost of a call to the kernel vanishes.
GOAP_TIMED_SLICE = 32  # Steps, where a deadline must be watched.
GOAP_PATIENCE = 0.005  # Seconds of interpreting. A script that asks once needs no compiler.

# Kernels, workers and batches
PATIENCE = 0.5  # Seconds for which a job interprets a kernel before compiling is worth it.
LONG_SERVICE = 3.0  # Seconds over many small jobs, after which it compiles beside them.
INTERPRETER_SPEED = 4_000_000  # Inner-loop steps in a second.
COMPILING_WORKERS = 4  # There are hardly more parts to compile.
FASTEST_GROWTH = 10_000  # Megabytes that a process can touch in a second.
SHORTEST_PAUSE = 0.002  # Seconds between looks at its memory, when little room is left.
LONGEST_PAUSE = 0.05  # With ample room. A time limit still holds to a twentieth of a second.
SMALL_MEGABYTES = 100  # A worker's size before any work. Ending such a one relieves nothing.
IDLE_MEGABYTES = 500  # A larger worker costs more to keep than to start again.
RECOUNT_SECONDS = 1.0  # A cluster's workers come and go, but asking takes a round trip.
QUIET_SECONDS = 0.4  # A quicker run shows no live line, and so never waits for rich.
