"""Goal-oriented action planning: actions over named booleans, integers and enums."""
