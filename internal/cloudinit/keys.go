package cloudinit

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/suggest"
)

// knownKeys are the top-level keys that cloud-init reads: those of its modules, then those of its base configuration.
var knownKeys = strings.Fields(`
	allow_public_ssh_keys ansible apk_repos apt apt_pipelining apt_reboot_if_required apt_update apt_upgrade authkey_hash
	autoinstall bootcmd byobu_by_default ca_certs ca-certs chef chpasswd create_hostname_file device_aliases disable_ec2_metadata
	disable_root disable_root_opts disk_setup drivers fan final_message fqdn fs_setup groups growpart grub_dpkg grub-dpkg hostname
	keyboard landscape locale locale_configfile lxd manage_etc_hosts manage_resolv_conf mcollective migrate mount_default_fields
	mounts no_ssh_fingerprints ntp package_reboot_if_required package_update package_upgrade packages password phone_home
	power_state prefer_fqdn_over_hostname preserve_hostname puppet random_seed resize_rootfs resolv_conf rh_subscription rpi
	rsyslog runcmd salt_minion snap spacewalk ssh ssh_authorized_keys ssh_deletekeys ssh_fp_console_blacklist ssh_genkeytypes
	ssh_import_id ssh_key_console_blacklist ssh_keys ssh_publish_hostkeys ssh_pwauth ssh_quiet_keygen swap timezone
	ubuntu_advantage ubuntu-advantage ubuntu_pro user users wireguard write_files yum_repo_dir yum_repos zypper
	apt_sources apt_mirror apt_proxy apt_http_proxy apt_https_proxy apt_preserve_sources_list

	cloud_config_modules cloud_final_modules cloud_init_modules datasource datasource_list def_log_file launch-index log_cfgs
	manual_cache_clean merge_how merge_type output reporting syslog_fix_perms system_info unverified_modules updates vendor_data
	vendor_data2 version
`)

var showableKey = regexp.MustCompile(`^[\w.-]{1,40}$`)

// checkKey returns a warning about a top-level key, or "".
func checkKey(key string) string {
	if slices.Contains(knownKeys, key) || strings.Contains(key, expressionPlaceholder) {
		return ""
	}
	if key == "network" {
		return `cloud-init does not read "network" from user data; it comes from the cloud or the image`
	}
	return fmt.Sprintf("cloud-init does not know the key %q and would ignore it%s", showKey(key), suggest.Suffix(key, knownKeys))
}

// showKey hides a key that is not a simple name. It may be a line of content that happens to hold a colon.
func showKey(key string) string {
	if showableKey.MatchString(key) {
		return key
	}
	return "(not shown)"
}
