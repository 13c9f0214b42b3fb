package privacy

import (
	"math/rand/v2"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestIsIPv4AgreesWithNetip(t *testing.T) {
	dice, parts := rand.New(rand.NewPCG(1, 2)), []string{"0", "7", "10", "100", "255", "1", "99", "", "00", "07", "256", "1000", "a", "1:2", " 1", "/"}
	accepted := 0
	for range 20_000 {
		numbers := make([]string, 3+dice.IntN(3))
		for i := range numbers {
			numbers[i] = parts[dice.IntN(len(parts))]
		}
		text := strings.Join(numbers, ".")
		address, _ := netip.ParseAddr(text)
		require.Equal(t, address.Is4(), isIPv4([]byte(text)), text)
		if address.Is4() {
			accepted++
		}
	}
	require.Greater(t, accepted, 100)
}
