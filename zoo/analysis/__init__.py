"""Looking inside trained models, and comparing them fairly."""
