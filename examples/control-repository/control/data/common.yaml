profile::web::port: 8080
team: shop
