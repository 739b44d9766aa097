# Finding libraries, so that one that is missing fails with the line that installs it.

execute_process(COMMAND bash "${PROJECT_SOURCE_DIR}/containers/install-packages.sh" --list build
                OUTPUT_VARIABLE echofield_packages OUTPUT_STRIP_TRAILING_WHITESPACE)
set(echofield_needs "On Debian and Ubuntu, this installs all that echofield needs:
 sudo apt-get install ${echofield_packages} python3-dev
For other systems, and without root, see docs/install.md.")

function(echofield_require variable what)
  if(NOT ${variable})
    message(FATAL_ERROR "${what} is missing. ${echofield_needs}")
  endif()
endfunction()

# Takes the arguments of find_package.
macro(echofield_find name)
  find_package(${name} ${ARGN})
  echofield_require(${name}_FOUND ${name})
endmacro()

# Makes the target PkgConfig::NAME.
macro(echofield_find_module name)
  pkg_check_modules(${name} IMPORTED_TARGET GLOBAL ${name})
  echofield_require(${name}_FOUND ${name})
endmacro()
