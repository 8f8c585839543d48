- name: Write the settings
  ansible.builtin.template:
    src: shop.conf.j2
    dest: /etc/shop.conf
    mode: "0600"
  notify: Reload the shop
