db_port: 5433
