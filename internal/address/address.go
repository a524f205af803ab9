// Package address reads IP addresses as logs write them, with no allocation for IPv4.
package address

import (
	"encoding/binary"
	"net/netip"
	"strings"
)

// ParseV4 reads a dotted IPv4 address. Padding zeros, as some appliances write, are decimal.
func ParseV4(text string) (ip uint32, ok bool) {
	var part uint32
	dots, digits := 0, 0
	for i := range len(text) {
		switch c := text[i]; {
		case c-'0' < 10 && digits < 3:
			part = part*10 + uint32(c-'0')
			digits++
		case c == '.' && digits > 0 && part < 256:
			ip, part, digits = ip<<8|part, 0, 0
			dots++
		default:
			return 0, false
		}
	}
	return ip<<8 | part, dots == 3 && digits > 0 && part < 256
}

// V4 returns the address that ParseV4 gave as a number.
func V4(ip uint32) netip.Addr {
	return netip.AddrFrom4([4]byte{byte(ip >> 24), byte(ip >> 16), byte(ip >> 8), byte(ip)})
}

// Parse reads an IPv4 or IPv6 address. It drops a port (192.0.2.1:80, [::1]:80) and a zone
// (fe80::1%eth0), and returns ::ffff:192.0.2.1 as IPv4.
func Parse(text string) (netip.Addr, bool) {
	if ip, ok := ParseV4(text); ok {
		return V4(ip), true
	}
	host, rest, found := strings.Cut(text, ":")
	if !found {
		return netip.Addr{}, false
	}
	if ip, ok := ParseV4(host); ok && isPort(rest) {
		return V4(ip), true
	}
	if inside, ok := strings.CutPrefix(text, "["); ok {
		text, _, _ = strings.Cut(inside, "]")
	}
	text, _, _ = strings.Cut(text, "%")
	addr, err := netip.ParseAddr(text)
	return addr.Unmap(), err == nil
}

func isPort(text string) bool {
	return text != "" && strings.Trim(text, "0123456789") == ""
}

// Number returns an IPv4 address as a number.
func Number(addr netip.Addr) uint32 {
	bytes := addr.As4()
	return binary.BigEndian.Uint32(bytes[:])
}
