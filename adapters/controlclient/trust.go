package controlclient

import (
	"bytes"
	"crypto/tls"
	"errors"
)

// Pin has the client accept this one certificate, in DER, and no other. It is for the
// Signalbox of this machine, whose certificate need not name the address that it is found at.
func (c *Client) Pin(certificate []byte) {
	c.transport.TLSClientConfig = &tls.Config{
		InsecureSkipVerify: true, // the check below is the stricter one
		VerifyConnection: func(state tls.ConnectionState) error {
			if !bytes.Equal(state.PeerCertificates[0].Raw, certificate) {
				return errors.New("its certificate is not that of the Signalbox with this data folder")
			}
			return nil
		},
	}
}
