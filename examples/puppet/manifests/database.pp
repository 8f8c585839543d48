define shop::connection (String $host, Integer $port) {}

@@shop::connection { 'primary':
  host => $trusted['certname'],
  port => $facts['port'],
}
