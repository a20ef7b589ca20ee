//go:build !(amd64 || arm64) || purego

package main

// cpuName is empty, as only assembly can ask the CPU.
func cpuName() string { return "" }
