//! The watcher's socket. Its address is no file, so it goes with the process and keeps no disk busy.
//! Anyone can connect to such an address, so both ends check whose the other is.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::net::{UnixListener, UnixStream};

use rustix::net::{self, AddressFamily, SocketAddrUnix, SocketFlags, SocketType, sockopt};

const BACKLOG: i32 = 128;

/// It does not block, since a watcher that has been stopped lets its backlog fill up.
fn socket_for(name: &str) -> io::Result<(OwnedFd, SocketAddrUnix)> {
    let flags = SocketFlags::CLOEXEC | SocketFlags::NONBLOCK;
    let socket = net::socket_with(AddressFamily::UNIX, SocketType::STREAM, flags, None)?;
    Ok((socket, SocketAddrUnix::new_abstract_name(name.as_bytes())?))
}

/// Fails if the name is taken.
pub(in crate::watcher) fn listen(name: &str) -> io::Result<OwnedFd> {
    let (socket, address) = socket_for(name)?;
    net::bind(&socket, &address)?;
    net::listen(&socket, BACKLOG)?;
    Ok(socket)
}

pub(in crate::watcher) fn connect(name: &str) -> io::Result<UnixStream> {
    let (socket, address) = socket_for(name)?;
    net::connect(&socket, &address)?;
    if_our_users(socket.into())
}

pub(super) fn accept(listener: &UnixListener) -> io::Result<UnixStream> {
    if_our_users(listener.accept()?.0)
}

fn if_our_users(stream: UnixStream) -> io::Result<UnixStream> {
    if sockopt::socket_peercred(&stream)?.uid != rustix::process::geteuid() {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    stream.set_nonblocking(false)?;
    Ok(stream)
}
