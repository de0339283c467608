"""The certificate format and its checker. Nothing here solves or searches; see docs/proofs.md."""
