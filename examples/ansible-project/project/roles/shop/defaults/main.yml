shop_workers: 1
