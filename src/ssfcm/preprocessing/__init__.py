"""Steps that prepare a table. Each is fitted once, applied to any rows, and says what it did."""
