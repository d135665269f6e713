"""The honest scoreboard: whole families left out, and test rows that neither the race nor training saw."""
