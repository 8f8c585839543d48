profile::web::port: 8013
