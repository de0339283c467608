"""Pattern databases under saturated cost partitioning (Seipp, Keller and Helmert 2020)."""
