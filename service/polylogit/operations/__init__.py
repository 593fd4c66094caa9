"""What a user can ask for, each written once for the routes, the jobs and the local commands."""
