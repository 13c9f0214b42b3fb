package iceberg

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/apache/iceberg-go"
	icetable "github.com/apache/iceberg-go/table"

	"github.com/daybook/daybook/internal/store"
)

// Snapshots expire, so they cannot be the record of what was committed. Each token leaves an empty
// file instead, whose name holds its outcome. That file comes after the swap that decides the
// outcome. Until then a table property holds the token, and the next writer writes the file before its own swap.
const tokenFolder = "_tokens.v1/" // Iceberg's clean-up of orphan files passes over names that start with _.

type outcome string

const (
	undecided outcome = ""
	applied   outcome = "applied"
	abandoned outcome = "abandoned"
)

// tokenProperties name the last token that had each outcome.
var tokenProperties = map[outcome]string{applied: "daybook.token", abandoned: "daybook.abandoned-token"}

func (o outcome) update(token string) icetable.Update {
	return icetable.NewSetPropertiesUpdate(iceberg.Properties{tokenProperties[o]: token})
}

func (l layout) tokenKey(token string, result outcome) string {
	return l.metadataKey(fmt.Sprintf("%s%x.%s", tokenFolder, sha256.Sum256([]byte(token)), result))
}

func (l layout) outcomeOf(ctx context.Context, token string) (outcome, error) {
	for _, result := range []outcome{applied, abandoned} {
		if _, _, err := l.warehouse.Get(ctx, l.tokenKey(token, result)); !errors.Is(err, store.ErrNotFound) {
			return result, err
		}
	}
	return undecided, nil
}

func (l layout) record(ctx context.Context, token string, result outcome) error {
	return l.warehouse.Put(ctx, l.tokenKey(token, result), nil)
}

// settle records the outcomes that base holds, unless their writers lived to do so.
func (l layout) settle(ctx context.Context, base *Snapshot) error {
	for result, property := range tokenProperties {
		token := base.metadata.Properties()[property]
		if token == "" {
			continue
		}
		recorded, err := l.outcomeOf(ctx, token)
		if err == nil && recorded == undecided {
			err = l.record(ctx, token, result)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// tokenLifetime is far longer than any attempt at a commit can be alive.
const tokenLifetime = 7 * 24 * time.Hour

// removeOldTokens is for a caller that has seen every stored write to its end. Should an attempt come later still,
// it finds its files gone or in the table, and is abandoned.
func (l layout) removeOldTokens(ctx context.Context) error {
	var keys []string
	for token, err := range l.warehouse.List(ctx, l.metadataKey(tokenFolder), nil) {
		if err != nil {
			return err
		}
		if time.Since(token.Modified) > tokenLifetime {
			keys = append(keys, token.Key)
		}
	}
	return l.warehouse.Delete(ctx, keys...)
}
