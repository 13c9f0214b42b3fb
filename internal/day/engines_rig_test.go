//go:build rig

package day_test

import "github.com/daybook/daybook/test/testbed"

var newBed testbed.Maker = testbed.OnRig

const propertyChecks = "3"
