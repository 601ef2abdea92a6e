"""Reading English text: words, spelling, quantities, and what cannot be judged."""
