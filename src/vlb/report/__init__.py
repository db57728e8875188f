"""What people read: the report with its figures and tables, the review page, the terminal."""
