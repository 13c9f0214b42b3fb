package cli

import (
	"testing"

	"github.com/daybook/daybook/test/testbed"
)

func TestNestedViewsInAFolder(t *testing.T) {
	b := nestedTrail(t, testbed.Local)
	b.checkNestedTrail()
	checkNestedWAF(t, testbed.Local)

	// A statement that reads the view sees all of its days, and not only the one that is being changed.
	b.deliver("2024-01-02", 1, trailFile(`{"eventID":"6","eventTime":"2024-01-02T10:00:00Z","userIdentity":{"arn":"arn:a"}}`))
	b.Edit("DELETE FROM access WHERE day = '2024-01-01' AND useridentity_arn IN (SELECT useridentity.arn FROM access__nested WHERE eventid = '6')")
	b.RequireSelect("SELECT eventid FROM access__nested WHERE useridentity.arn = 'arn:a'", "6")
}
