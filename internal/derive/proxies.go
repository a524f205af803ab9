package derive

import (
	"net/netip"
	"slices"
	"strings"

	"logkiln/internal/address"
	"logkiln/internal/batch"
	"logkiln/internal/usage"
)

const forwardedForField = "forwarded_for"

// ParseNetworks reads addresses and networks such as 10.0.0.0/8.
func ParseNetworks(texts []string) ([]netip.Prefix, error) {
	var networks []netip.Prefix
	for _, text := range texts {
		network, ok := address.ParseNetwork(strings.TrimSpace(text))
		if !ok {
			return nil, usage.Errorf("%q is not an address or a network such as 10.0.0.0/8", text)
		}
		networks = append(networks, network)
	}
	return networks, nil
}

// behindProxies returns the client: the last address before those of trusted proxies. What stands
// further left in X-Forwarded-For, the client may have made up.
func (c *Catalog) behindProxies(peers *node) (*node, error) {
	if c.format.Field(forwardedForField) == nil || slices.Contains(c.format.Field(c.format.Roles.Address).From, forwardedForField) {
		return peers, nil
	}
	lists, err := c.role("address", forwardedForField, batch.Text)
	if err != nil {
		return nil, err
	}
	trusted := func(text string) bool {
		peer, ok := address.Parse(text)
		return ok && slices.ContainsFunc(c.options.TrustedProxies, func(p netip.Prefix) bool { return p.Contains(peer) })
	}
	return computed(batch.Text, stateless(func(in []*batch.Column, out *batch.Column, _ int) {
		copy(out.Null, in[0].Null)
		for row, client := range in[0].Text {
			for list := in[1].Text[row]; list != "" && trusted(client); {
				comma := strings.LastIndexByte(list, ',')
				client, list = strings.TrimSpace(list[comma+1:]), list[:max(comma, 0)]
				if withPort, err := netip.ParseAddrPort(client); err == nil {
					client = withPort.Addr().String()
				}
			}
			out.Text[row] = client
		}
	}), peers, lists), nil
}
