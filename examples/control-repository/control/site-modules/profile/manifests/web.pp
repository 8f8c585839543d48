class profile::web (Integer $port = 80) {
  $team = lookup('team', String, 'first', 'nobody')
  class { 'banner':
    text => "Port ${port}, run by ${team}",
  }
}
