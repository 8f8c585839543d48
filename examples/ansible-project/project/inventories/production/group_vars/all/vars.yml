shop_password: "{{ vault_shop_password }}"
