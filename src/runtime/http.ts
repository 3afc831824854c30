// Connections that Paddock itself makes obey the user's proxy and certificates.
export { Transport, readText } from '../models/transport.ts';
export { LOCALHOST_ADDRESSES } from '../security/network/hosts.ts';
