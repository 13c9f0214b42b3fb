//go:build rig

package cli

import (
	"testing"

	"github.com/daybook/daybook/test/testbed"
)

func TestReadyQueriesGiveTheKnownAnswersOnTrino(t *testing.T) {
	checkKnownAnswers(t, testbed.LocalOnS3)
}
