"""Small things that every layer uses. No rule of the product is here."""
