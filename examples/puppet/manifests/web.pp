$connection = $facts['database']

file { $facts['directory']:
  ensure => directory,
}

file { "${facts['directory']}/database.conf":
  content => "host = ${connection['host']}\nport = ${connection['port']}\n",
}
