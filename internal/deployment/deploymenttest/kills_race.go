//go:build race

package deploymenttest

// KillStep takes a sample, as the race detector makes a sweep many times slower. `make test-kills` tries every write.
const KillStep = 11
