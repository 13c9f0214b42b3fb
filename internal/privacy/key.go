package privacy

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
)

// MinKeyBytes keeps a key from being guessed from the values that it has hashed.
const MinKeyBytes = 16

// Key is the secret of the mask Hash.
type Key []byte

// String keeps the key out of messages.
func (Key) String() string { return "(the mask key)" }

// Hash returns what a hashed column holds for a value.
func (k Key) Hash(value string) string {
	mac := hmac.New(sha256.New, k)
	mac.Write([]byte(value))
	return hex.EncodeToString(mac.Sum(nil))
}

// ID tells keys apart. No value has its text, which is not UTF-8.
func (k Key) ID() string { return k.Hash("\xffdaybook mask key")[:16] }
