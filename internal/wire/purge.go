package wire

import (
	"errors"
	"fmt"
	"path"
	"strings"
)

// sharedDirectories hold what the system or many packages have put there. They are patterns for path.Match.
var sharedDirectories = strings.Fields(`
	/bin /boot /dev /etc /home /lib /lib32 /lib64 /libx32 /media /mnt /nix /opt /proc /root /run /sbin /snap /srv /sys /tmp /usr /var
	/home/* /usr/* /usr/local/bin /usr/local/etc /usr/local/include /usr/local/lib /usr/local/lib64 /usr/local/libexec /usr/local/sbin
	/usr/local/share /usr/local/src /opt/bin /usr/lib/*-linux-gnu* /lib/*-linux-gnu* /usr/lib/modules /lib/modules
	/usr/lib/systemd /usr/lib/systemd/system /lib/systemd /lib/systemd/system /etc/systemd /etc/systemd/system
	/etc/alternatives /etc/default /etc/init.d /etc/pam.d /etc/pki /etc/security /etc/selinux /etc/ssh /etc/ssl /etc/ssl/certs /etc/sysconfig
	/var/backups /var/cache /var/home /var/home/* /var/lib /var/lib/dpkg /var/lib/rpm /var/lib/systemd /var/local /var/lock /var/log /var/mail
	/var/opt /var/run /var/spool /var/tmp`)

// systemTrees are the kernel's, the boot's or the agent's own, with all that is below them.
var systemTrees = strings.Fields(`/boot /dev /proc /sys /etc/heat-agent /var/lib/heat-agent /var/lib/heat-agent-bin /var/lib/cloud`)

// CheckPurge refuses a clean path that may not be purged. Its error continues a sentence that starts with the entry's name.
func CheckPurge(directory string) error {
	if !path.IsAbs(directory) {
		return errors.New("has purge, but a relative path is new for each run; take purge out")
	}
	if isShared(directory) {
		return fmt.Errorf("has purge, which would remove the system's own files from %s; purge a directory that only this entry fills", directory)
	}
	return nil
}

func isShared(directory string) bool {
	for _, pattern := range sharedDirectories {
		matches, _ := path.Match(pattern, directory) // the patterns are valid
		if matches {
			return true
		}
	}
	for _, tree := range systemTrees {
		if strings.HasPrefix(directory+"/", tree+"/") {
			return true
		}
	}
	return directory == "/"
}
