from pathlib import Path

from spack.package import EnvironmentModifications, depends_on, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage

CHECKOUT = Path(__file__).resolve().parents[5]


class Echofield(CMakePackage):  # type: ignore[misc]
    """Room acoustics at dataset scale: impulse responses, heatmaps and sound localization.

    Spack has no soxr, protozero, libmysofa or Google's Draco. Install those under one prefix, and
    name it in the variant `extras`.
    """

    git = CHECKOUT.as_uri()
    version("main", branch="main")

    variant("mpi", default=True, description="Run under mpirun and srun, with parallel HDF5")
    variant("extras", default="/usr", values=str, description="The prefix of what Spack lacks")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.25:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("mpi", when="+mpi")
    depends_on("hdf5@1.10.7: +hl +mpi", when="+mpi")
    depends_on("hdf5@1.10.7: +hl ~mpi", when="~mpi")
    depends_on("kokkos@4.7.01: +serial +pic ~cuda cxxstd=20")
    depends_on("boost@1.71: +program_options")
    depends_on("cairo +png +pdf +svg +ft +fc")
    depends_on("fmt@9: +pic")
    depends_on("libsndfile +external-libs")
    depends_on("nlohmann-json@3:")
    depends_on("onednn cpu_runtime=omp")
    depends_on("pugixml")
    depends_on("tomlplusplus@3:")
    depends_on("utf8proc +shared")
    depends_on("xxhash")
    depends_on("zlib-api")

    def setup_build_environment(self, env: EnvironmentModifications) -> None:
        env.append_path("CMAKE_PREFIX_PATH", self.spec.variants["extras"].value)

    def cmake_args(self) -> list[str]:
        return [
            self.define("ECHOFIELD_TESTS", False),
            self.define_from_variant("ECHOFIELD_MPI", "mpi"),
        ]
