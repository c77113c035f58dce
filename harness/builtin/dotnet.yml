name: dotnet
summary: .NET with NuGet
detect:
  - file: "*.{csproj,fsproj,vbproj}"
image:
  builtin: dotnet
