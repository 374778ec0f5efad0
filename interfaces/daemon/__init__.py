"""The commands by which the supervisor and a Compose file start Celery's beat and Flower."""
