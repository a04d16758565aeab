
cycled+€ô£óa