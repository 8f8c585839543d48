ansible_connection: ssh
shop_workers: 8
