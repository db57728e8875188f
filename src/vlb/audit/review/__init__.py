"""Human review: what reviewers are shown, their votes, and what follows from them."""
