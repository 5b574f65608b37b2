check-system: sql
