GREETING = "from the repository"
