# shellcheck shell=sh
# Lays the Maven on PATH where each kind of wrapper looks for its download. The arguments are the archive's name, and the two hashes of its address.
home=$(mvn --batch-mode --version | sed -n 's/^Maven home: //p')
dists="$MAVEN_USER_HOME/wrapper/dists"
mkdir -p "$dists/$1" "$dists/${1%-bin}" "$dists/$1/$2"
ln -sfn "$home" "$dists/$1/$2/maven"
touch "$dists/$1/$2/$1.zip" "$dists/$1/$2/$1.zip.ok"
ln -sfn "$home" "$dists/${1%-bin}/$3"
mkdir -p "$dists/$1/$3"
ln -sfn "$home" "$dists/$1/$3/maven"
touch "$dists/$1/$3/$1.zip"
