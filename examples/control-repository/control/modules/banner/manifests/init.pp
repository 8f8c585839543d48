class banner (String $text, String $path = '/etc/motd') {
  file { $path:
    content => epp('banner/motd.epp', { 'text' => $text }),
  }
}
