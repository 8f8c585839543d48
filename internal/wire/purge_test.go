package wire

import (
	"strings"
	"testing"
)

func TestOnlyADirectoryOfOnesOwnMayBePurged(t *testing.T) {
	for _, name := range strings.Fields(". app / /etc /usr /usr/bin /usr/local /usr/local/bin /home/app /var/lib /etc/ssh /proc/1 /boot/efi /var/lib/heat-agent/files") {
		if CheckPurge(name) == nil {
			t.Errorf("%s may be purged", name)
		}
	}
	for _, name := range strings.Fields("/app /opt/shop /etc/nginx/conf.d /var/www /home/app/site /usr/local/shop /usr/share/shop /development /tmp/a") {
		if err := CheckPurge(name); err != nil {
			t.Errorf("%s %v", name, err)
		}
	}
}
