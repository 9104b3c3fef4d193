"""Rules about text: terms, secrets, fences, times and limits."""
