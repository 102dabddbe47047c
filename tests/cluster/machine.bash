#!/bin/bash
# An emulated machine with no network, for tests that need parts of Linux which the host may lack. A
# script with the arguments BUILD_DIR [KERNEL_ROOT] sources this, adds what it needs, and boots.
#
# Needs Debian's qemu-system-x86, busybox-static, kmod and cpio, and a kernel package, installed or
# unpacked under KERNEL_ROOT.
PATH=$PATH:/usr/sbin:/sbin

build=$(realpath "${1:?usage: $0 BUILD_DIR [KERNEL_ROOT]}")
kernel_root=$(realpath "${2:-/}")
kernel=$(printf '%s\n' "$kernel_root"/boot/vmlinuz-* | sort -V | tail -1)
modules=$kernel_root/lib/modules/${kernel##*/vmlinuz-}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/root
log=$work/log
mkdir -p "$root"/{bin,dev,etc,modules,proc,sys,tmp}
cp "$(command -v busybox)" "$root/bin/busybox"

# Copies programs and libraries, with the libraries that they need, to the same paths in the guest.
add_files() {
  { printf '%s\n' "$@"; ldd "$@" 2>/dev/null | grep -o '[[:space:]]/[^ ]*' || true; } |
    sed 's/^[[:space:]]*//' | xargs -d '\n' realpath --no-symlinks | sort -u |
    xargs -d '\n' -n 1 cp --dereference --parents --target-directory "$root"
}

# add_program VARIABLE PATH copies a program, whose path the guest's script finds in VARIABLE.
add_program() {
  add_files "$2"
  printf '%s=%q\n' "$1" "$2" >>"$root/etc/paths"
}

# Copies kernel modules, and lists each for loading after those that it needs.
add_modules() {
  local name file needed
  for name in "${@//-/_}"; do
    if [ ! -e "$root/modules/$name.ko" ]; then
      file=$(find "$modules" -name "${name//_/[-_]}.ko")
      IFS=, read -ra needed <<<"$(modinfo --field depends "$file")"
      add_modules "${needed[@]}"
      cp "$file" "$root/modules/$name.ko"
      echo "$name" >>"$root/modules/order"
    fi
  done
}

# Runs the script on standard input in the guest, with `sh -e`, and fails if that does. What the
# guest prints is also kept in $log.
boot() {
  cat >"$root/script"
  cat >"$root/init" <<'GUEST'
#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mkdir /dev/shm
for module in $(cat /modules/order); do
  insmod "/modules/$module.ko"
done
ip link set lo up
sh -ec '. /etc/paths; . /script' && echo "The guest's script has passed."
poweroff -f -n
GUEST
  chmod +x "$root/init"
  (cd "$root" && find . | cpio --quiet --create --format newc) >"$work/initrd"
  timeout 1800 qemu-system-x86_64 -accel tcg -cpu max -m 2G -nic none -nographic -no-reboot \
    -kernel "$kernel" -initrd "$work/initrd" -append 'console=ttyS0 quiet panic=-1' </dev/null |
    tee "$log"
  grep -q "^The guest's script has passed" "$log"
}

add_program mpirun "$build/bin/mpirun"
add_files "$build"/lib/weft/*.so
