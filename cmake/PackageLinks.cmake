# Run by cpack: puts the tools in /usr/bin, under names like Debian's mpirun.openmpi.
set(root ${CPACK_TEMPORARY_INSTALL_DIRECTORY})
file(MAKE_DIRECTORY ${root}/usr/bin)
file(GLOB tools RELATIVE ${root}/opt/weft/bin ${root}/opt/weft/bin/*)
foreach(tool IN LISTS tools)
  string(REGEX REPLACE "^mpi.*" "\\0.weft" link ${tool})
  file(CREATE_LINK ../../opt/weft/bin/${tool} ${root}/usr/bin/${link} SYMBOLIC)
endforeach()
