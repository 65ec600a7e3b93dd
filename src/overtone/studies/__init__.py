"""Jobs made of many trainings: compare, study and tune."""
