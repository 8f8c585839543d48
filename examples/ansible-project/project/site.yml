- name: Web servers
  hosts: web
  become: true
  roles: [shop]

- name: Database
  hosts: db
  become: true
  tasks:
    - name: Note the port
      ansible.builtin.copy:
        dest: /etc/shop-db.conf
        content: "port = {{ db_port }}\n"
        mode: "0644"
