//go:build !rig

package day_test

import "github.com/daybook/daybook/test/testbed"

// Every test in this package runs in a folder, and with the rig tag on S3, with each engine.
var newBed testbed.Maker = testbed.Local

const propertyChecks = "40"
