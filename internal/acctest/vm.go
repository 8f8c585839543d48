package acctest

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/releasetest"
)

// VM is a virtual machine with its own kernel and disk. A boot is slow, so it is only for what a Machine cannot show.
// SELinux enforces from the end of cloud-init on, and Shell runs unconfined, as root does over SSH.
type VM struct{ *Machine }

// BootVM boots a Debian 13 virtual machine that reaches the region's object store and any further ports.
// It waits for cloud-init, and then syncs the disk.
func BootVM(t testing.TB, userData []byte, ports ...int) *VM {
	t.Helper()
	return bootVM(t, nil, userData, ports)
}

// BootVMWithTools is BootVM for a machine that has Puppet and Ansible.
func BootVMWithTools(t testing.TB, userData []byte, ports ...int) *VM {
	t.Helper()
	return bootVM(t, []string{"LAB_VM_TOOLS=true"}, userData, ports)
}

func bootVM(t testing.TB, env []string, userData []byte, ports []int) *VM {
	t.Helper()
	tool := filepath.Join(releasetest.Root(t), "tools", "lab", "vm")
	machine, args := newMachine(t, tool, userData, slices.Concat(ports, []int{StorePort(t)}))
	vm := &VM{machine}
	vm.awaitBoot(env, args...)
	return vm
}

// Cut cuts the power. What was written and not synced is lost, however long ago that was.
func (vm *VM) Cut() {
	vm.t.Helper()
	vm.Do("cut")
}

// Start boots the disk again after Cut, and waits for cloud-init.
func (vm *VM) Start() {
	vm.t.Helper()
	vm.awaitBoot(nil, "start", vm.Name)
}

// awaitBoot leaves the time limit to the script, since an emulated boot on a busy host outlasts our patience.
func (vm *VM) awaitBoot(env []string, args ...string) {
	vm.t.Helper()
	command := exec.Command(vm.tool, args...)
	command.Env = append(os.Environ(), env...)
	printed, err := command.CombinedOutput()
	if err != nil {
		vm.t.Fatalf("vm %s: %v\n%s", args[0], err, printed)
	}
}
